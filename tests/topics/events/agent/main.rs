//! Prints what the typed accessors say about the events of the `Provoke*` programs, as `EventName arguments`.
//! The option picks the program.
#![forbid(unsafe_code)]

/// Prints a line. It is formatted first, because the JVM must not be called under the lock that GC events take.
macro_rules! say {
    ($($argument:tt)*) => {{
        let line = format!($($argument)*);
        println!("{line}");
    }};
}

mod compiler;
mod execution;
mod runtime;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Observer {
    compiler: Option<compiler::Compiler>,
    execution: Option<execution::Execution>,
    runtime: Option<runtime::Runtime>,
}

impl Agent for Observer {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        match vm.options().as_str() {
            "compiler" => Ok(Self { compiler: Some(Default::default()), ..Self::default() }),
            "execution" => Ok(Self { execution: Some(execution::Execution), ..Self::default() }),
            "runtime" => {
                vm.jvmti().add_capabilities(Capabilities::TAG_OBJECTS)?;
                Ok(Self { runtime: Some(runtime::Runtime), ..Self::default() })
            }
            other => Err(Error::msg(format!("unknown program `{other}`"))),
        }
    }
}

export_agent!(Observer);
