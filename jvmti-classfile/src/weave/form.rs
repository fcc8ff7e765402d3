//! Which of the natives' [`VALUES`] a wrapper takes. It passes zeros for the others.
//!
//! HotSpot's first compiler gives each frame room for its widest call, so a zero that woven code passes would shorten
//! a recursion.

use crate::parse::class::OBJECT;
use crate::parse::stack_map::Type;

/// How many primitives, and how many references, are passed without an array.
pub const DIRECT_VALUES: usize = 3;
/// The parameters that pass values: those, an array of the other primitives, and one of the other references.
pub const VALUES: &str = "JJJLjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[J[Ljava/lang/Object;";
/// The first primitive and the first reference of the [`VALUES`].
pub const FEW_VALUES: &str = "JLjava/lang/Object;";

/// The types of the [`VALUES`].
pub(crate) const PARAMETERS: [Type<'static>; 8] = {
    let (bits, reference) = (Type::LONG, Type::Named(OBJECT));
    let arrays = (Type::Named(b"[J"), Type::Named(b"[Ljava/lang/Object;"));
    [bits, bits, bits, reference, reference, reference, arrays.0, arrays.1]
};

/// Bit `n` stands for the `n`th of the [`PARAMETERS`].
#[derive(Clone, Copy)]
pub(crate) struct Form(u8);

impl Form {
    /// The form of a wrapper that takes no values.
    pub(crate) const EMPTY: Self = Self(0);
    /// That of the [`FEW_VALUES`].
    pub(crate) const FEW: Self = Self(0b1001);
    /// That of the [`VALUES`].
    pub(crate) const FULL: Self = Self(u8::MAX);

    /// Those that have wrappers, each before the wider ones. They are few, since every agent that weaves defines them.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let (primitives, references) = ([0, 0b1, 0b11, 0b0100_0111], [0b1000, 0b1011_1000]);
        primitives.into_iter().flat_map(move |bits| references.map(|more| Self(bits | more)))
    }

    /// The narrowest that has each parameter which `is_used`.
    pub(crate) fn with(is_used: impl Fn(usize) -> bool) -> Self {
        let fits = |form: &Self| (0..PARAMETERS.len()).all(|number| form.has(number) || !is_used(number));
        Self::all().find(fits).expect("the widest has them all")
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub(crate) fn has(self, number: usize) -> bool {
        self.0 >> number & 1 == 1
    }

    pub(crate) fn types(self) -> impl Iterator<Item = Type<'static>> {
        (0..PARAMETERS.len()).filter(move |&number| self.has(number)).map(|number| PARAMETERS[number])
    }

    pub(crate) fn slots(self) -> u16 {
        self.types().map(Type::slots).sum::<usize>() as u16
    }

    /// A wrapper's name and descriptor. `before` and `after` are the parts of that around the values.
    pub(crate) fn signature(self, name: &str, before: &str, after: &str) -> (String, String) {
        let descriptor = |kind| match kind {
            Type::Named(OBJECT) => "Ljava/lang/Object;",
            Type::Named(b"[J") => "[J",
            Type::Named(_) => "[Ljava/lang/Object;",
            _ => "J",
        };
        let values = String::from_iter(self.types().map(descriptor));
        (format!("{name}{}", self.0), format!("({before}{values}{after}"))
    }
}
