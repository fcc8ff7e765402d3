//! Prints the local variables each time a line is reached: `class=com.example.Shop,line=42`.
//!
//! The class must be compiled with `javac -g`.
#![forbid(unsafe_code)]
use jvmti_agent::{Frame, prelude::*};

struct Locals {
    class: String,
    line: u32,
}

impl Agent for Locals {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (Some(class), Some(line)) = (vm.options().get("class"), vm.options().value("line")?) else {
            return Err(Error::msg("the options are class=NAME,line=NUMBER"));
        };
        vm.jvmti().add_capabilities(Capabilities::ACCESS_LOCAL_VARIABLES)?;
        Ok(Self { class: class.to_owned(), line })
    }
}

#[jvmti_listener]
impl Locals {
    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        let jvmti = event.jvmti();
        if jvmti.class_name(event.class())? != self.class {
            return Ok(());
        }
        let mut found = false;
        for method in jvmti.class_methods(event.class())? {
            for start in
                jvmti.line_number_table(method)?.into_iter().filter(|start| start.line() == self.line)
            {
                jvmti.set_breakpoint(method, start.location())?;
                found = true;
            }
        }
        if found {
            Ok(())
        } else {
            Err(Error::msg(format!("{} has no code on line {}", self.class, self.line)))
        }
    }

    #[jvmti_event]
    fn reached(&self, event: &Breakpoint) -> Result<()> {
        let (jvmti, thread) = (event.jvmti(), event.thread());
        let place = jvmti.describe_frame(Frame::new(event.method(), event.location()))?;
        let mut report = format!("{place} on {}", jvmti.thread_name(thread)?);
        let variables =
            jvmti.local_variables(event.method())?.ok_or_else(|| Error::msg("compile with javac -g"))?;
        for variable in variables.iter().filter(|variable| variable.scope().contains(&event.location())) {
            let value = event.with_jni(|env| {
                let value = jvmti.local(env, thread, 0, variable.slot())?;
                jvmti.describe_value(&value)
            })?;
            report += &format!("\n  {} {} = {value}", variable.type_name(), variable.name());
        }
        println!("{report}");
        Ok(())
    }
}

export_agent!(Locals);
