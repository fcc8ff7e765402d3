//! The function table.

use std::mem::offset_of;

use jvmti_core::sys::{self, FunctionInfo, jvmtiInterface_1};
use jvmti_spec::{FunctionParam, Version};

use super::c_type::spell_field;
use super::claims::Claims;
use super::header::{self, assert_same_names, is_due};

pub(super) fn exists(info: &FunctionInfo) -> bool {
    is_due(Version { major: info.since_major, minor: info.since_minor })
}

#[test]
fn each_function_has_its_slot_and_its_type() {
    let members = header::members("jvmtiInterface_1");
    assert_same_names(
        sys::functions::ALL.iter().filter(|info| exists(info)).map(|info| info.name),
        members.iter().copied().filter(|name| !name.starts_with("reserved")),
    );

    let mut claims = Claims::default();
    macro_rules! claim {
        ($($name:ident)*) => {$(
            let info = sys::functions::$name;
            if exists(&info) {
                assert_eq!(members[info.slot as usize - 1], stringify!($name));
                let ours = spell_field(|table: &jvmtiInterface_1| &raw const table.$name);
                claims.member("jvmtiInterface_1", info.name, offset_of!(jvmtiInterface_1, $name), &ours);
            }
        )*};
    }
    jvmti_macros::for_each_function!(claim);
    if exists(sys::functions::ALL.last().unwrap()) {
        claims.layout::<jvmtiInterface_1>();
    }
    claims.assert();
}

/// Neither compiler can tell aliases such as `jthread` and `jclass` apart.
#[test]
fn the_spec_spells_each_parameter_as_the_header_does() {
    let spell = |param: &FunctionParam| {
        format!("{}{}{}", if param.is_const { "const " } else { "" }, param.base, "*".repeat(param.pointers))
    };
    for function in
        jvmti_spec::functions().unwrap().functions.iter().filter(|function| is_due(function.since))
    {
        let mut ours = vec!["jvmtiEnv*".to_owned()];
        ours.extend(function.params.iter().map(spell));
        ours.extend(function.variadic.then(|| "...".to_owned()));
        assert_eq!(ours, header::param_types(&function.name), "{}", function.name);
    }
}
