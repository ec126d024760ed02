//! The branches that a walk in order has yet to take.

/// The next branch is last. Each has its share of the whole, if all choices led to as much.
pub(crate) struct Frontier<T>(pub Vec<(T, f64)>);

impl<T> Frontier<T> {
    pub fn new(root: T) -> Self {
        Self(vec![(root, 1.0)])
    }

    /// Puts the children of a branch that had this share in its place.
    pub fn split(&mut self, share: f64, children: impl Iterator<Item = T>) {
        let start = self.0.len();
        self.0.extend(children.map(|child| (child, share)));
        let children = &mut self.0[start..];
        let each = share / children.len() as f64;
        children.iter_mut().for_each(|(_, share)| *share = each);
        children.reverse();
    }

    pub fn share_taken(&self) -> f64 {
        (1.0 - self.0.iter().map(|(_, share)| share).sum::<f64>()).max(0.0)
    }
}
