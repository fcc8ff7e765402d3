//! Functions that take a class.

use jvmti_agent::prelude::*;
use jvmti_agent::{HeapQuery, Walk};

use super::objects::glance;
use crate::cell::Cell;
use crate::redefinition::alone;
use crate::subjects::VICTIM_FILE;
use crate::workload::IDLE;

rows! {
    ROWS: 1 x CLASSES, with_class, |cell, jvmti, class|
    class_name(class);
    class_signature(class);
    class_generic_signature(class);
    class_status(class);
    class_modifiers(class);
    class_version(class);
    class_methods(class);
    class_fields(class);
    class_loader(env, class);
    implemented_interfaces(env, class);
    is_interface(class);
    is_array_class(class);
    is_modifiable_class(class);
    constant_pool(class);
    source_file_name(class);
    source_debug_extension(class);
    register_natives(class, &[IDLE][..cell.dice.below(2)]);
    retransform_classes { alone(|| jvmti.retransform_classes(&[class]))? };
    redefine_classes { next_edition(cell).and_then(|file| alone(|| jvmti.redefine_classes(&[(class, &file)])))? };
    iterate_through_heap(HeapQuery::new().class(class).fields().arrays().strings(), glance());
    iterate_over_instances_of_class(class, None, |_| Walk::Abort);
    add_module_uses { cell.with_object(module(cell), |module| Some(jvmti.add_module_uses(module, class)))? };
    add_module_provides {
        cell.with_object(module(cell), |module| Some(jvmti.add_module_provides(module, class, class)))?
    };
}

/// `Victim` with another constant in its running methods, which makes those obsolete.
fn next_edition(cell: &Cell<'_>) -> Option<Vec<u8>> {
    let mut file = VICTIM_FILE.get()?.clone();
    let text = file.windows(9).position(|window| window == b"edition 0").expect("the victim's constant");
    file[text + 8] += cell.dice.below(10) as u8;
    Some(file)
}

fn module(cell: &Cell<'_>) -> &'static str {
    cell.dice.among(["module", "module", "unfinished-module", "null-object"])
}
