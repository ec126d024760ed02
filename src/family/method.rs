//! Which method a member is counted by.

use crate::job::request::Request;

/// Where a batch has its questions from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    /// Its caller has just stated them.
    Stated,
    /// They were stored.
    Stored,
}

#[derive(Debug, PartialEq)]
pub(super) struct Choice {
    /// A job that has begun is continued only if it agrees with this.
    pub to_join: Request,
    /// If none does, a new one is made by this.
    pub to_begin: Request,
}

/// What the caller says now is binding, and what was stored is only a preference.
///
/// So a method that is stated with a question, or else in the `options`, must be met. A stored one
/// gives way both to the options and to any job that has begun. Whether the count is made unique is
/// always the question's own matter.
pub(super) fn choose_method(origin: Origin, question: Request, options: Request) -> Choice {
    let options = Request { unique: question.unique, ..options };
    match origin {
        Origin::Stated => Choice { to_join: question.or(options), to_begin: question.or(options) },
        Origin::Stored => Choice { to_join: options, to_begin: options.or(question) },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Algorithm::{Auto, Backtrack, Sparse};

    #[test]
    fn a_stated_method_binds_and_a_stored_one_is_a_preference() {
        for (origin, question, options, to_join, to_begin) in [
            (Origin::Stated, Sparse, Backtrack, Sparse, Sparse),
            (Origin::Stated, Auto, Backtrack, Backtrack, Backtrack),
            (Origin::Stored, Sparse, Backtrack, Backtrack, Backtrack),
            (Origin::Stored, Sparse, Auto, Auto, Sparse),
        ] {
            for unique in [false, true] {
                let request =
                    |algorithm, unique| Request { algorithm, unique, ..Request::default() };
                let chosen =
                    choose_method(origin, request(question, unique), request(options, !unique));
                let [to_join, to_begin] = [to_join, to_begin].map(|it| request(it, unique));
                assert_eq!(chosen, Choice { to_join, to_begin });
            }
        }
    }
}
