//! Sends the framework's messages through the `log` crate.

use jvmti_core::__private::panics;
use log::{Level, log, log_enabled};

use crate::env::thread_flags::ThreadFlag;
use crate::report::{report_to_stderr, set_logger};
use crate::subscriptions::worker;

const TARGET: &str = "jvmti_agent";

pub(super) fn install() {
    set_logger(|message, is_failure| {
        let level = if is_failure { Level::Error } else { Level::Warn };
        // Until the agent has set up a logger, this is off.
        if level > log::max_level() {
            return false;
        }
        // A logger has a lock. A stopped thread may hold that, or this one, if the logger's own JNI call has led here.
        if ThreadFlag::Restricted.is_current() || ThreadFlag::OwnJni.is_current() {
            let message = message.to_owned();
            worker::defer(move || {
                if !write(level, &message) {
                    report_to_stderr(format_args!("{message}"));
                }
            });
            return true;
        }
        write(level, message)
    });
}

fn write(level: Level, message: &str) -> bool {
    let written = panics::catch("the logger", || {
        Ok(log_enabled!(target: TARGET, level).then(|| log!(target: TARGET, level, "{message}")))
    });
    matches!(written, Ok(Some(())))
}
