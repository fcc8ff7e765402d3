//! The rows: one for each safe function that can reach the JVM.

use crate::cell::{Cell, Outcome};

/// Defines a table of rows that take the same kind of subject, and says how often each cell is repeated.
///
/// - `name(arguments)` calls that function of `Jvmti`, inside `with_jni` if the first argument is `env`.
/// - `name { .. }` and `Type::name { .. }` give a `Result`, or leave by `?` if there is nothing to call it on.
macro_rules! rows {
    (
        $table:ident: $repeats:literal x $subjects:ident, $lend:ident, |$cell:ident, $jvmti:ident, $subject:pat_param|
        $($($path:ident)::+ $(($($argument:tt)*))? $($body:block)?;)*
    ) => {
        #[allow(unused_variables, reason = "not every row needs `jvmti`")]
        pub(super) const $table: &[super::Row] = &[$(super::Row {
            name: rows!(@name $($path)+),
            subjects: crate::subjects::$subjects,
            repeats: $repeats,
            call: |$cell| {
                let $jvmti = $cell.jvmti;
                $cell.$lend($cell.subject, |$subject| {
                    Some(Result::map(rows!(@call $jvmti [$($path)+] $(($($argument)*))? $($body)?), drop))
                })
            },
        }),*];
    };
    (@name $name:ident) => { concat!("Jvmti::", stringify!($name)) };
    (@name $type:ident $name:ident) => { concat!(stringify!($type), "::", stringify!($name)) };
    (@call $jvmti:ident [$name:ident] (env $($rest:tt)*)) => {
        $jvmti.with_jni(|env| $jvmti.$name(env $($rest)*).map(drop))
    };
    (@call $jvmti:ident [$name:ident] ($($argument:tt)*)) => { $jvmti.$name($($argument)*) };
    (@call $jvmti:ident $path:tt $body:block) => { $body };
}

mod classes;
mod environment;
mod event_methods;
mod hooks;
mod members;
mod objects;
mod threads;
mod values;
mod victims;

pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) subjects: &'static [&'static str],
    pub(crate) repeats: usize,
    pub(crate) call: fn(&Cell<'_>) -> Outcome,
}

pub(crate) const ROWS: &[&[Row]] = &[
    classes::ROWS,
    environment::ROWS,
    event_methods::ROWS,
    hooks::ROWS,
    members::METHOD_ROWS,
    members::FIELD_ROWS,
    objects::ROWS,
    threads::ROWS,
    values::OBJECT_ROWS,
    values::CLASS_ROWS,
    victims::ROWS,
];
