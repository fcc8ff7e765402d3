//! The flags of a `param` line. The head of `functions.spec` explains them.

use super::FunctionParam;

/// What a parameter's C type does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParamFlags {
    /// It receives a result.
    pub out: bool,
    /// It may be null.
    pub nullable: bool,
    /// Null gives `NULL_POINTER`, although it is a reference.
    pub null_pointer: bool,
    /// The array may hold nulls.
    pub null_items: bool,
    /// The string that it receives may be null.
    pub optional: bool,
    /// It must not be negative.
    pub unsigned: bool,
    /// The parameter that holds this array's length.
    pub length: Option<String>,
    /// The parameter that holds the room in this array.
    pub limit: Option<String>,
}

pub(super) fn parse(text: &str) -> Result<ParamFlags, String> {
    let mut flags = ParamFlags::default();
    for flag in text.split_whitespace() {
        match (flag, flag.split_once('=')) {
            ("out", _) => flags.out = true,
            ("nullable", _) => flags.nullable = true,
            ("null-pointer", _) => flags.null_pointer = true,
            ("null-items", _) => flags.null_items = true,
            ("optional", _) => flags.optional = true,
            ("unsigned", _) => flags.unsigned = true,
            (_, Some(("len", other))) => flags.length = Some(other.to_owned()),
            (_, Some(("max", other))) => flags.limit = Some(other.to_owned()),
            _ => return Err(format!("unknown flag `{flag}`")),
        }
    }
    Ok(flags)
}

pub(super) fn check(param: &FunctionParam, all: &[FunctionParam]) -> Result<(), String> {
    let FunctionParam { name, base, pointers, flags, .. } = param;
    // A count is checked before its array is read.
    let earlier = || all.iter().take_while(|other| other.name != *name);
    let is_given = |count: &String| earlier().any(|other| other.name == *count && other.flags.unsigned);
    let is_received = |count: &String| {
        all.iter().any(|other| other.name == *count && other.base == "jint" && other.flags.out)
    };
    let is_callers_array = flags.out && *pointers == 1 && flags.length.is_some();
    Err(if flags.out && (*pointers == 0 || param.is_const) {
        format!("`{name}` cannot be `out`: nothing can be written to it")
    } else if flags.nullable && !param.is_pointer() {
        format!("`{name}` cannot be nullable: `{base}` is not a pointer")
    } else if flags.unsigned && (base != "jint" || *pointers > 0) {
        format!("`{name}` cannot be `unsigned`: it is not a `jint`")
    } else if (flags.null_pointer || flags.null_items) && !param.is_reference() {
        format!("`{name}` has a flag that is only for references")
    } else if flags.optional && !(flags.out && base == "char") {
        format!("`{name}` cannot be `optional`: it receives no string")
    } else if flags
        .length
        .as_ref()
        .is_some_and(|count| *pointers == 0 || !(is_given(count) || flags.out && is_received(count)))
    {
        format!(
            "the `len=` of the array `{name}` must name an earlier `unsigned` parameter, or for a result another one"
        )
    } else if flags.limit.is_some() != (is_callers_array && !flags.length.as_ref().is_some_and(is_given))
        || flags.limit.as_ref().is_some_and(|count| !is_given(count))
    {
        format!(
            "`max=` names an earlier `unsigned` parameter, exactly where the room in `{name}` is not its length"
        )
    } else {
        return Ok(());
    })
}
