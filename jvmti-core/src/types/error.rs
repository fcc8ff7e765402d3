//! The one error type.

use std::fmt;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a message, and JVMTI's code if the JVM gave one.
///
/// `?` makes one from any [`std::error::Error`], and [`new`](Self::new) from a boxed one or anyhow's.
/// [`into_std`](Self::into_std) goes the other way. Only the text is kept, so an error never holds a Java reference
/// or a lock guard, and may be dropped anywhere.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    code: Option<ErrorCode>,
    message: String,
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Details {}

impl Error {
    /// Converts what `?` does not, such as a `Box<dyn Error>` or an `anyhow::Error`: `result.map_err(Error::new)?`.
    #[cold]
    pub fn new<Kind>(error: impl IntoBoxed<Kind>) -> Self {
        Self::from_box(error.into_boxed())
    }

    fn from_box(error: Box<dyn std::error::Error>) -> Self {
        error.downcast().map_or_else(|other| Self::with_causes(&other, other.source()), Self)
    }

    /// This as a [`std::error::Error`], which `?` converts into anyhow's: `result.map_err(Error::into_std)?`.
    pub fn into_std(self) -> impl std::error::Error + Send + Sync + 'static {
        *self.0
    }

    /// An error that says `message`.
    #[cold]
    pub fn msg(message: impl fmt::Display) -> Self {
        Self::showing(None, &message)
    }

    #[cold]
    #[doc(hidden)]
    pub fn with_code(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self::showing(Some(code), &message)
    }

    /// It is compiled once, and not for each type of message.
    #[inline(never)]
    fn showing(code: Option<ErrorCode>, message: &dyn fmt::Display) -> Self {
        Self(Box::new(Details { code, message: message.to_string() }))
    }

    /// It takes the error in two parts, since a `dyn Error` would link that type's `Debug` into each agent.
    #[inline(never)]
    fn with_causes(error: &dyn fmt::Display, source: Option<&(dyn std::error::Error + 'static)>) -> Self {
        let mut message = error.to_string();
        // The limit ends a chain that loops.
        for cause in std::iter::successors(source, |cause| cause.source()).take(16) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::msg(message)
    }

    /// JVMTI's code, for an error that came from a JVMTI function.
    pub fn code(&self) -> Option<ErrorCode> {
        self.0.code
    }

    /// Puts `context` in front of the message, and keeps the code.
    #[must_use]
    pub fn context(self, context: impl fmt::Display) -> Self {
        self.after(&context)
    }

    #[inline(never)]
    fn after(mut self, context: &dyn fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

/// What converts into `Box<dyn Error>`, by `Into` or by a coercion. `Kind` is inferred.
pub trait IntoBoxed<Kind> {
    /// The conversion.
    fn into_boxed(self) -> Box<dyn std::error::Error>;
}

#[diagnostic::do_not_recommend]
impl<E: Into<Box<dyn std::error::Error>>> IntoBoxed<()> for E {
    fn into_boxed(self) -> Box<dyn std::error::Error> {
        self.into()
    }
}

macro_rules! coerced {
    ($($boxed:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl IntoBoxed<Self> for $boxed {
            fn into_boxed(self) -> Box<dyn std::error::Error> {
                self
            }
        }
    )*};
}

coerced!(Box<dyn std::error::Error + Send>, Box<dyn std::error::Error + Send + Sync>);

impl<E: std::error::Error> From<E> for Error {
    #[cold]
    fn from(error: E) -> Self {
        Self::with_causes(&error, error.source())
    }
}

impl From<Error> for Box<dyn std::error::Error + Send + Sync> {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&self.0.message).finish()
    }
}

/// Says what was being done when a `Result` failed, or what an `Option` lacks.
pub trait Context<T>: sealed::Sealed {
    /// Puts `context` in front of the error's message. For `None`, it is the whole message.
    fn context(self, context: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, context: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().context(context))
    }
}

impl<T> Context<T> for Option<T> {
    fn context(self, context: impl fmt::Display) -> Result<T> {
        self.ok_or_else(|| Error::msg(context))
    }
}

mod sealed {
    pub trait Sealed {}

    impl<T, E> Sealed for Result<T, E> {}
    impl<T> Sealed for Option<T> {}
}

/// A `jvmtiError`. A JVM may return one that has no constant here; its number is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ErrorCode(u32);

impl ErrorCode {
    jvmti_macros::error_constants!();

    /// The code with this number.
    pub const fn from_raw(number: u32) -> Self {
        Self(number)
    }

    /// The code's number.
    pub const fn as_raw(self) -> u32 {
        self.0
    }

    /// JVMTI's name without its prefix, such as `WRONG_PHASE`, if the code is known.
    pub fn name(self) -> Option<&'static str> {
        self.entry().map(|entry| entry.1)
    }

    fn entry(self) -> Option<&'static (Self, &'static str, &'static str)> {
        Self::TABLE.iter().find(|entry| entry.0 == self)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entry() {
            Some((_, name, meaning)) => write!(f, "{} ({name})", meaning.trim_end_matches('.')),
            None => write!(f, "unknown JVMTI error {}", self.0),
        }
    }
}

impl fmt::Debug for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "ErrorCode({})", self.0),
        }
    }
}

/// Turns one expected code into `None`.
pub fn none_on<T>(code: ErrorCode, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == Some(code) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_goes_in_front_of_any_error() {
        assert_eq!(
            "x".parse::<u8>().context("depth").unwrap_err().to_string(),
            "depth: invalid digit found in string"
        );
        assert_eq!(None::<u8>.context("no depth").unwrap_err().to_string(), "no depth");
        let coded =
            Err::<(), _>(Error::with_code(ErrorCode::WRONG_PHASE, "inner")).context("outer").unwrap_err();
        assert_eq!(coded.code(), Some(ErrorCode::WRONG_PHASE));
    }

    #[test]
    fn an_error_keeps_its_code_through_a_box() {
        let coded = || Error::with_code(ErrorCode::WRONG_PHASE, "inner");
        for back in [Error::new(coded()), Error::new(coded().into_std())] {
            assert_eq!((back.code(), back.to_string()), (Some(ErrorCode::WRONG_PHASE), "inner".to_owned()));
        }
        assert_eq!(Error::new("text").to_string(), "text");
    }

    #[test]
    fn an_unknown_code_is_kept_and_shown() {
        for number in [4242, u32::MAX] {
            let code = ErrorCode::from_raw(number);
            assert_eq!((code.as_raw(), code.name()), (number, None));
            assert_eq!(code.to_string(), format!("unknown JVMTI error {number}"));
            assert_eq!(format!("{code:?}"), format!("ErrorCode({number})"));
            assert_eq!(Error::with_code(code, "inner").context("outer").code(), Some(code));
        }
        assert_eq!(ErrorCode::from_raw(112).name(), Some("WRONG_PHASE"));
    }
}
