//! Handlers on the lines of `Shop.java`.

use std::sync::Mutex;

use jvmti_agent::prelude::*;

#[derive(Default)]
pub(crate) struct Lines(Mutex<Vec<u32>>);

#[jvmti_listener]
impl Lines {
    #[jvmti_event(line = "Shop.java:9")]
    fn priced(&self, _: &LineReached, item: Option<String>, total: i32, order_id: i64) {
        println!("line: {item:?} costs {total} in {order_id}");
    }

    #[jvmti_event(line = "Shop.java:9")]
    fn misspelt(&self, _: &LineReached, _totl: i32) {
        println!("line: misspelt");
    }

    #[jvmti_event(line = "Shop.java:9")]
    fn mistyped(&self, _: &LineReached, _total: i64) {
        println!("line: mistyped");
    }

    #[jvmti_event(line = "src/main/java/Shop.java:15")]
    fn lambda(&self, event: &LineReached) -> Result<()> {
        println!(
            "line: {} {}",
            event.method().name().starts_with("lambda"),
            crate::show(event.jvmti(), event.locals()?)?
        );
        Ok(())
    }

    #[jvmti_event(line = "Shop.java:16")]
    fn statement(&self, event: &LineReached, sum: i32) {
        println!("line: {:?}:{} {sum}", event.source_file(), event.line());
    }

    #[jvmti_event(line = "Shop.java:32")]
    fn finally(&self, event: &LineReached, key: Option<String>) -> Result<()> {
        println!("line: finally {key:?} {}", event.this()?.is_some());
        Ok(())
    }

    #[jvmti_event(methods = "Shop.nested|Shop$Till.open", once)]
    fn covered(&self, event: &LineReached) {
        self.0.lock().unwrap().push(event.line());
    }

    #[jvmti_event(methods = "Flows.all")]
    fn flow(&self, event: &LineReached) {
        println!("reached: {}", event.line());
    }

    /// The head of the loop has other locals at its start than at its update.
    #[jvmti_event(line = "Flows.java:12", once)]
    fn head(&self, event: &LineReached) -> Result<()> {
        println!("head: {}", event.locals()?.len());
        Ok(())
    }

    #[jvmti_event(line = "Flows.java:24")]
    fn overflowing(&self, _: &LineReached) {}

    #[jvmti_event]
    fn report(&self, event: &VmDeath) {
        println!("covered: {:?}", self.0.lock().unwrap());
        let all =
            event.jvmti().woven_lines().unwrap().into_iter().filter(|line| line.method().name() == "open");
        println!("woven: {:?}", Vec::from_iter(all.map(|line| line.line())));
    }
}
