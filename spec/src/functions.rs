//! The model and parser of `functions.spec`: the function table.

mod flags;
#[cfg(test)]
mod tests;

pub use self::flags::ParamFlags;
use crate::blocks::{self, Block, Line, Result};
use crate::common::{Phase, Version};
use crate::constants::{Capability, Constants, YES_NO, constants};

/// Everything in `functions.spec`. Together, the two lists fill every slot from 1 on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Functions {
    /// The functions, by ascending slot.
    pub functions: Vec<Function>,
    /// The slots that hold no function.
    pub reserved: Vec<u32>,
}

/// One function of the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its position in the table, from 1.
    pub slot: u32,
    /// The C name.
    pub name: String,
    /// The parameters after the environment.
    pub params: Vec<FunctionParam>,
    /// Whether `...` follows the parameters.
    pub variadic: bool,
    /// The first version that has it.
    pub since: Version,
    /// When it may be called.
    pub phases: Vec<Phase>,
    /// What the environment must hold.
    pub capability: Option<Capability>,
    /// A second capability that it must hold.
    pub also_needs: Option<Capability>,
    /// Whether the host answers it by default.
    pub is_hosted: bool,
    /// Whether heap callbacks and restricted events may call it.
    pub callback_safe: bool,
    /// Whether HotSpot may call a Java method on the caller's thread.
    pub runs_java: bool,
    /// Whether HotSpot may allocate the objects that its compiler has removed, while other threads wait.
    pub reallocates: bool,
}

/// A parameter of a function, with its C type taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionParam {
    /// The C name.
    pub name: String,
    /// The type without `const` and `*`, such as `unsigned char`.
    pub base: String,
    /// How many `*` follow the base.
    pub pointers: usize,
    /// Whether the innermost pointer points to `const`.
    pub is_const: bool,
    /// What the C type does not say.
    pub flags: ParamFlags,
}

impl FunctionParam {
    /// Whether the base type is a function pointer.
    pub fn is_callback(&self) -> bool {
        is_listed(CALLBACK_TYPES, &self.base)
    }

    /// Whether the base type is a JNI reference.
    pub fn is_reference(&self) -> bool {
        is_listed("jclass jobject jthread jthreadGroup", &self.base)
    }

    /// Whether C can pass null for it.
    pub fn is_pointer(&self) -> bool {
        self.pointers > 0
            || self.is_callback()
            || self.is_reference()
            || is_listed("jfieldID jmethodID jrawMonitorID", &self.base)
    }
}

const VALUE_TYPES: &str = "char jboolean jclass jdouble jfieldID jfloat jint jlocation jlong jmethodID jobject \
    jrawMonitorID jthread jthreadGroup jvmtiError jvmtiEvent jvmtiEventMode jvmtiHeapObjectFilter \
    jvmtiJlocationFormat jvmtiPhase jvmtiVerboseFlag";

const CALLBACK_TYPES: &str = "jvmtiExtensionEvent jvmtiHeapObjectCallback jvmtiHeapRootCallback \
    jvmtiObjectReferenceCallback jvmtiStackReferenceCallback jvmtiStartFunction";

/// Types that are only ever passed behind a pointer.
const POINTEE_TYPES: &str = "void jniNativeInterface jvmtiCapabilities jvmtiClassDefinition jvmtiEventCallbacks \
    jvmtiExtensionEventInfo jvmtiExtensionFunctionInfo jvmtiFrameInfo jvmtiHeapCallbacks jvmtiLineNumberEntry \
    jvmtiLocalVariableEntry jvmtiMonitorStackDepthInfo jvmtiMonitorUsage jvmtiStackInfo jvmtiThreadGroupInfo \
    jvmtiThreadInfo jvmtiTimerInfo";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// Reads `functions.spec`.
pub fn functions() -> Result<Functions> {
    parse(include_str!("../functions.spec"), &constants()?)
}

fn parse(text: &str, constants: &Constants) -> Result<Functions> {
    let mut all = Functions { functions: Vec::new(), reserved: Vec::new() };
    for (block, next) in blocks::parse("spec/functions.spec", text)?.iter().zip(1..) {
        let at = block.head.at;
        let slot = match block.head.key {
            "function" => {
                let function = function(block, constants)?;
                if all.functions.iter().any(|other| other.name == function.name) {
                    return Err(at.error(format!("`{}` is defined twice", function.name)));
                }
                all.functions.push_mut(function).slot
            }
            "reserved" => *all.reserved.push_mut(reserved(block)?),
            other => return Err(at.error(format!("expected `function` or `reserved`, not `{other}`"))),
        };
        if slot != next {
            return Err(at.error(format!("expected slot {next}, not {slot}: list each slot once, in order")));
        }
    }
    Ok(all)
}

fn reserved(block: &Block<'_>) -> Result<u32> {
    match block.lines.first() {
        Some(line) => Err(line.at.error("a reserved slot has no keys")),
        None => block.head.value.parse().map_err(|_| block.head.at.error("expected `reserved NUMBER`")),
    }
}

fn function(block: &Block<'_>, constants: &Constants) -> Result<Function> {
    let (slot, name) = block.number_and_name()?;
    block.allow(&[
        "since",
        "phases",
        "host",
        "capability",
        "also-needs",
        "callback-safe",
        "runs-java",
        "reallocates",
        "param",
        "variadic",
    ])?;
    let flag = |key| block.optional(key)?.map_or(Ok(false), |line| line.choice(YES_NO));
    let capability = |key| {
        let known = block.optional(key)?.map(|line| {
            let unknown = || line.at.error(format!("unknown capability `{}`", line.value));
            constants.capability(line.value).cloned().ok_or_else(unknown)
        });
        known.transpose()
    };
    let mut params: Vec<FunctionParam> = Vec::new();
    for line in block.all("param") {
        let param = param(line)?;
        if param.name == "env" || params.iter().any(|other| other.name == param.name) {
            return Err(line.at.error(format!("there is already a parameter `{}`", param.name)));
        }
        blocks::check_name(&param.name, line)?;
        params.push(param);
    }
    for (line, param) in block.all("param").zip(&params) {
        flags::check(param, &params).map_err(|cause| line.at.error(cause))?;
    }
    Ok(Function {
        slot,
        name: name.to_owned(),
        params,
        variadic: flag("variadic")?,
        since: Version::parse(block.required("since")?)?,
        phases: Phase::parse_list(block.required("phases")?)?,
        capability: capability("capability")?,
        also_needs: capability("also-needs")?,
        is_hosted: flag("host")?,
        callback_safe: flag("callback-safe")?,
        runs_java: flag("runs-java")?,
        reallocates: flag("reallocates")?,
    })
}

fn param(line: Line<'_>) -> Result<FunctionParam> {
    let (declaration, flags) = line.value.split_once('|').unwrap_or((line.value, ""));
    let (c_type, name) = declaration
        .trim_end()
        .rsplit_once(char::is_whitespace)
        .filter(|(_, name)| blocks::is_identifier(name))
        .ok_or_else(|| line.at.error("expected `param C-TYPE name`"))?;
    let c_type = c_type.trim_end();
    let unqualified = c_type.strip_prefix("const ");
    let starred = unqualified.unwrap_or(c_type);
    let base = starred.trim_end_matches('*');
    let pointers = starred.len() - base.len();
    let is_value = base == "unsigned char" || is_listed(VALUE_TYPES, base) || is_listed(CALLBACK_TYPES, base);
    if !is_value && !is_listed(POINTEE_TYPES, base) {
        return Err(line.at.error(format!("unknown type `{base}`")));
    }
    if pointers == 0 && (!is_value || unqualified.is_some()) {
        return Err(line.at.error(format!("`{c_type}` must be behind a pointer")));
    }
    Ok(FunctionParam {
        name: name.to_owned(),
        base: base.to_owned(),
        pointers,
        is_const: unqualified.is_some(),
        flags: flags::parse(flags).map_err(|cause| line.at.error(cause))?,
    })
}
