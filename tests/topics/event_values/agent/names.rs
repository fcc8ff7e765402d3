//! Prints the odd names of `OddNames`, escaped, by each route that gives a name.

use jvmti_agent::prelude::*;

pub(crate) struct Names;

#[jvmti_listener]
impl Names {
    #[jvmti_event]
    fn prepare(&self, event: &ClassPrepare) -> Result<()> {
        let name = event.jvmti().class_name(event.class())?;
        if name.starts_with("odd.") {
            println!("class {}", name.escape_default());
        }
        Ok(())
    }

    #[jvmti_event]
    fn entry(&self, event: &MethodEntry) -> Result<()> {
        let method = event.jvmti().method_name(event.method())?;
        if method.class().starts_with("odd.") {
            println!("owner {}", method.class().escape_default());
            println!("method {}", method.name().escape_default());
            println!("event {event:?}");
            if method.name().contains(['\n', '\0']) {
                return Err(Error::msg(method.name()));
            }
        }
        Ok(())
    }

    #[jvmti_event]
    fn thread(&self, event: &ThreadStart) -> Result<()> {
        if event.jvmti().phase()? == jvmti_agent::Phase::LIVE
            && let Some(name) = event.jvmti().thread_name(event.thread())?.strip_prefix("odd ")
        {
            println!("thread {}", name.escape_default());
        }
        Ok(())
    }
}
