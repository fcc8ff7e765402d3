//! Functions that take a method or a field.

use jvmti_agent::Frame;
use jvmti_agent::prelude::*;

rows! {
    METHOD_ROWS: 1 x MEMBERS, with_method, |cell, jvmti, method|
    method_name(method);
    method_generic_signature(method);
    method_declaring_class(env, method);
    method_modifiers(method);
    method_location(method);
    is_method_native(method);
    is_method_obsolete(method);
    is_method_synthetic(method);
    max_locals(method);
    arguments_size(method);
    bytecodes(method);
    line_number(method, cell.location());
    line_number_table(method);
    local_variables(method);
    describe_frame(Frame::new(method, cell.location()));
    describe_frames(&[Frame::new(method, cell.location()), Frame::new(method, 0)]);
    set_breakpoint(method, cell.location());
    clear_breakpoint {
        let location = cell.location();
        let _ = jvmti.set_breakpoint(method, location);
        jvmti.clear_breakpoint(method, location)
    };
}

rows! {
    FIELD_ROWS: 1 x MEMBERS, with_field, |cell, jvmti, (class, field)|
    field_name(class, field);
    field_descriptor(class, field);
    field_generic_signature(class, field);
    field_declaring_class(env, class, field);
    field_modifiers(class, field);
    is_field_synthetic(class, field);
    set_field_access_watch(class, field);
    set_field_modification_watch(class, field);
    clear_field_access_watch(class, field);
    clear_field_modification_watch(class, field);
}
