//! Why the patcher stops, and how much it may do.

/// Why a method is not woven.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// The bytes are no class file. The text says what is wrong.
    Malformed(&'static str),
    /// The method may be valid, but has to be left alone.
    Unfit,
}

pub(crate) type Step<T> = Result<T, Stop>;

/// A count or an offset in the width that the format gives it.
pub(crate) fn fit<T: TryFrom<usize>>(value: usize) -> Step<T> {
    T::try_from(value).map_err(|_| Stop::Unfit)
}

/// What is left to spend on one class, in bytes or steps.
///
/// Some work is the product of two counts, such as frames and locals, so a small file could ask for gigabytes.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn for_class(length: usize) -> Self {
        Self(length.saturating_mul(16).saturating_add(4 << 20))
    }

    pub(crate) fn spend(&mut self, amount: usize) -> Step<()> {
        self.0 = self.0.checked_sub(amount).ok_or(Stop::Unfit)?;
        Ok(())
    }
}
