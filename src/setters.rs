//! The methods of builders.

/// Writes a public method for each `name(argument: Type) => field`, which stores the argument there.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($argument:ident: $type:ty) => $($field:ident).+;)+) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $argument: $type) -> Self {
            self.$($field).+ = $argument.into();
            self
        }
    )+};
}
pub(crate) use setters;
