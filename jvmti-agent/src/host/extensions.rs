//! Vendors' events.

use super::arguments::{Out, count};
use super::environment::Environment;
use super::{ExtensionEvent, ExtensionParam, Status, Vm};
use crate::EventId;
use crate::sys::{self, jint};

impl<V: Vm> Environment<V> {
    pub(super) fn extension_events(
        &self,
        length: Out<jint>,
        out: Out<*mut sys::jvmtiExtensionEventInfo>,
    ) -> Status {
        let param = |param: &ExtensionParam| {
            let (kind, base_type, null_ok) = (param.kind, param.base_type, param.is_nullable);
            Ok(sys::jvmtiParamInfo { name: self.text(param.name)?, kind, base_type, null_ok })
        };
        let event = |event: &ExtensionEvent| {
            Ok(sys::jvmtiExtensionEventInfo {
                extension_event_index: event.event.as_raw().cast_signed(),
                id: self.text(event.id)?,
                short_description: self.text(event.description)?,
                param_count: count(event.params.len())?,
                params: self.copy(&event.params.iter().map(param).collect::<Status<Vec<_>>>()?)?,
            })
        };
        self.put_array(&self.events().extension_events().map(event).collect::<Status<Vec<_>>>()?, length, out)
    }

    /// # Safety
    /// The arguments are an agent's to SetExtensionEventCallback.
    pub(super) unsafe fn set_extension_callback(
        &self,
        index: jint,
        callback: Option<sys::jvmtiExtensionEvent>,
    ) -> Status {
        let event = EventId::from_raw(index.cast_unsigned());
        // SAFETY: JVMTI asks of the agent what the handler asks of us.
        unsafe { self.events().set_extension_event_callback(self.id(), event, callback) }
    }
}
