//! The names that choices go by on the command line, in JSON and in ledgers.

/// Gives a plain enum `ALL`, `name`, `Display` and `FromStr`.
macro_rules! named {
    ($type:ty, $what:literal: $($variant:ident $name:literal),+) => {
        impl $type {
            #[doc = concat!("Every ", $what, ".")]
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name used on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(name: &str) -> $crate::error::Result<Self> {
                let known = Self::ALL.iter().copied().find(|choice| choice.name() == name);
                known.ok_or_else(|| {
                    let names = [$($name),+].join(", ");
                    $crate::error::Error::invalid(format!("unknown {} '{name}'; choose from {names}", $what))
                })
            }
        }
    };
}
pub(crate) use named;
