//! Gives every method an id, which a walk cannot do, and knows those ids from what a bad walk makes up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jni::objects::JClass;
use jvmti_core::__private::IgnorePoison;

use super::signal::WalkedFrame;
use crate::events::{ClassLoad, ClassPrepare};
use crate::subscriptions::listen;
use crate::{Frame, Jvmti, MethodId, Result, Subscription};

/// A bit for each id, in words by their place. The lock is never held over a call into the JVM.
#[derive(Default)]
pub(super) struct KnownMethods(Mutex<HashMap<usize, u128>>);

fn place(method: MethodId) -> (usize, u128) {
    let address = method.as_raw().addr();
    (address / 128, 1 << (address % 128))
}

impl KnownMethods {
    pub(super) fn follow(jvmti: &Jvmti) -> Result<(Arc<Self>, Vec<Subscription>)> {
        let known = Arc::new(Self::default());
        let later = Arc::clone(&known);
        let subscriptions = vec![
            // HotSpot walks no stack unless this is on.
            listen(jvmti, |_: &ClassLoad| {})?,
            listen(jvmti, move |event: &ClassPrepare| later.add(event.jvmti(), event.class()))?,
        ];
        jvmti.with_jni(|env| {
            jvmti.loaded_classes(env)?.iter().for_each(|class| known.add(jvmti, class));
            Ok(())
        })?;
        Ok((known, subscriptions))
    }

    /// A class that is not prepared yet is refused, and comes again.
    fn add(&self, jvmti: &Jvmti, class: &JClass<'_>) {
        let methods = jvmti.class_methods(class).unwrap_or_default();
        let mut words = self.0.lock().ignore_poison();
        methods.into_iter().map(place).for_each(|(word, bit)| *words.entry(word).or_default() |= bit);
    }

    /// The JVM would read through any id, so one that is not known becomes null, which it refuses.
    pub(super) fn checked(&self, frames: &[WalkedFrame]) -> Arc<[Frame]> {
        let words = self.0.lock().ignore_poison();
        let frame = |walked: &WalkedFrame| {
            let (word, bit) = place(MethodId::new(walked.method));
            let is_known = words.get(&word).is_some_and(|word| word & bit != 0);
            // A native method has -3, and the entry of a compiled one -1.
            let location = if walked.location == -3 { -1 } else { walked.location.max(0).into() };
            Frame::new(MethodId::new(if is_known { walked.method } else { std::ptr::null_mut() }), location)
        };
        frames.iter().map(frame).collect()
    }
}
