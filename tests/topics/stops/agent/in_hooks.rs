//! A stop that reaches a thread in a typed hook, before the arguments are read for the next handler.

use jvmti_agent::Walk;

use super::*;

pub(crate) struct InHooks;

#[jvmti_listener]
impl InHooks {
    /// The early return has the exit's arguments read within the same native call.
    #[jvmti_event(methods = "Stops.hooked", changes)]
    fn stop(&self, event: &MethodEntered, is_pending: bool) -> Result<()> {
        let jvmti = event.jvmti();
        event.return_early("early")?;
        if is_pending {
            return in_handlers::stop_self(jvmti);
        }
        jvmti.stop_thread(&JThread::null(), &*in_handlers::new_error(jvmti)?)?;
        jvmti.iterate_over_heap(Some(true), |_| Walk::Abort)
    }

    #[jvmti_event(methods = "Stops.hooked")]
    fn entered(&self, _: &MethodEntered, is_pending: bool, text: Option<String>) {
        println!("entered: {is_pending} {text:?}");
    }

    /// The last two are more than the probe passes directly.
    #[jvmti_event(methods = "Stops.hooked")]
    #[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
    fn exited(
        &self,
        _: &MethodExited,
        is_pending: bool,
        _first: Option<String>,
        _second: Option<String>,
        _third: Option<String>,
        fourth: Option<String>,
        fifth: Option<String>,
    ) {
        println!("exited: {is_pending} {fourth:?} {fifth:?}");
    }
}
