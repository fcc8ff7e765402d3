//! Loads agents into a JVM that a test has started.

use std::path::Path;
use std::time::Duration;

use crate::agents::agent;
use crate::helper::ATTACHERS;
use crate::platform::platform;
use crate::process::{Running, TIME_LIMIT};

impl Running {
    /// Attaches an example agent through the Attach API, and says whether its `Agent_OnAttach` succeeded.
    ///
    /// Wait for the program's first line before this: a JVM that is still starting dies of the attach signal.
    #[track_caller]
    #[must_use]
    pub fn attach(&self, name: &str, options: &str) -> bool {
        self.attach_path(&agent(name), options, TIME_LIMIT)
    }

    /// The same for any library.
    #[track_caller]
    pub fn attach_path(&self, library: &Path, options: &str, time_limit: Duration) -> bool {
        let request = ["attach", &self.pid().to_string(), &platform().path(library), options];
        ATTACHERS.ask(&request, time_limit) == "attached"
    }
}
