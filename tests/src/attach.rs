//! Loads agents into a JVM that a test has started.

use crate::agents::agent;
use crate::java::Java;
use crate::process::Running;

impl Running {
    /// Attaches an example agent through the Attach API, and says whether its `Agent_OnAttach` succeeded.
    ///
    /// Wait for the program's first line before this: a JVM that is still starting dies of the attach signal.
    #[track_caller]
    #[must_use]
    pub fn attach(&self, name: &str, options: &str) -> bool {
        let java = Java::program("attach/Attach").without_jni_checks();
        let java = java.options([
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Dsun.tools.attach.attachTimeout=120000",
        ]);
        let output = java.arg(self.pid().to_string()).arg(agent(name)).arg(options).run();
        output.stdout.trim() == "attached"
    }
}
