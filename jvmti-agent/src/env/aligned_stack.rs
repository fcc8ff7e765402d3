//! On 32-bit x86, HotSpot calls back with a stack that is aligned to 4 bytes. Outside Windows, Rust counts on 16,
//! and its first SSE instruction on a local variable would crash.

/// Hold one throughout a function that the JVM calls. It costs nothing on other targets.
///
/// It asks for more alignment than the compiler counts on, which makes the function align its own frame.
#[derive(Debug)]
#[cfg_attr(all(target_arch = "x86", not(windows)), repr(align(32)))]
pub(crate) struct AlignedStack {
    /// A value without a size gets no place on the stack.
    #[cfg(all(target_arch = "x86", not(windows)))]
    _byte: u8,
}

impl AlignedStack {
    /// The value to hold.
    pub(crate) const HERE: Self = Self {
        #[cfg(all(target_arch = "x86", not(windows)))]
        _byte: 0,
    };
}

#[cfg(all(target_arch = "x86", not(windows)))]
impl Drop for AlignedStack {
    /// Keeps the value, and so the frame, from being optimized away.
    #[inline(always)]
    fn drop(&mut self) {
        std::hint::black_box(self);
    }
}
