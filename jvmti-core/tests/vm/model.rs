//! Seeded random operations, against a model that is one set of (environment, event, thread).

use std::collections::BTreeSet;
use std::ptr::null_mut as null;

use jvmti_core::vm::{Target, ThreadId};
use jvmti_core::{ErrorCode, EventId, EventMask};

use crate::support::{Hook, Rig, handle, notes, noting};

const EVENTS: [EventId; 4] =
    [EventId::METHOD_ENTRY, EventId::VM_OBJECT_ALLOC, EventId::THREAD_END, EventId::GARBAGE_COLLECTION_START];

#[derive(Clone, Default)]
struct Model(BTreeSet<(usize, EventId, usize)>);

fn target(thread: usize) -> Target {
    if thread == 0 { Target::Global } else { Target::Thread(ThreadId(thread as u64)) }
}

impl Model {
    fn mask(&self, pick: impl Fn(usize, usize) -> bool) -> EventMask {
        self.0.iter().filter(|(env, _, thread)| pick(*env, *thread)).map(|entry| entry.1).collect()
    }

    fn notes(&self, event: EventId, thread: usize, word: &str) -> Vec<String> {
        let reached = self.0.iter().filter(|entry| entry.1 == event && [0, thread].contains(&entry.2));
        let envs: BTreeSet<_> = reached.map(|entry| entry.0).collect();
        envs.iter().map(|env| format!("{env} {word}")).collect()
    }

    /// The hooks that lead from this state to `next`, sorted.
    fn hooks(&self, next: &Self) -> Vec<Hook> {
        let [before, after] = [self, next].map(|model| {
            model.0.iter().map(|&(_, event, thread)| (event, target(thread))).collect::<BTreeSet<_>>()
        });
        let [had, has] = [self, next].map(|model| model.mask(|_, _| true).contains(EventId::VM_OBJECT_ALLOC));
        let on = after.difference(&before).map(|&(event, target)| Hook::On(event, target));
        let off = before.difference(&after).map(|&(event, target)| Hook::Off(event, target));
        on.chain(off).chain((had != has).then_some(Hook::Listener(has))).collect()
    }
}

#[test]
fn masks_hooks_and_deliveries_follow_the_model() {
    let mut seen = [0; 4];
    (0..40).for_each(|seed| run(seed, &mut seen));
    assert!(seen.iter().all(|&count| count > 100), "roll-backs, listeners, hooks, deliveries: {seen:?}");
}

fn run(seed: u64, [roll_backs, listeners, hooks_seen, deliveries]: &mut [usize; 4]) {
    let mut state = seed;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let (rig, mut model, mut envs) = (Rig::new(), Model::default(), Vec::new());
    rig.owner().current.set(Some(Err(ErrorCode::UNATTACHED_THREAD)));
    let mut threads = [0, 1, 2, 3];
    for step in 10..310 {
        let at = format!("seed {seed}, step {step}");
        let (choice, mut next, mut failed_hook) = (below(100), model.clone(), None);
        if envs.is_empty() || (choice < 6 && envs.len() < 4) {
            envs.push((step, rig.env(step, noting(), &[])));
        } else if choice < 12 {
            let (number, env) = envs.remove(below(envs.len()));
            rig.dispose_environment(env).unwrap();
            next.0.retain(|entry| entry.0 != number);
            assert_eq!(rig.set(env, true, EVENTS[0], 0), Err(ErrorCode::INVALID_ENVIRONMENT), "{at}");
        } else if choice < 18 {
            let ended = std::mem::replace(&mut threads[1 + below(3)], step);
            // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
            unsafe { rig.dispatch_thread_end(null(), handle(ended)) };
            assert_eq!(notes(), model.notes(EventId::THREAD_END, ended, "end"), "{at}");
            next.0.retain(|entry| entry.2 != ended);
        } else {
            let ((number, env), event) = (envs[below(envs.len())], EVENTS[below(4)]);
            let (thread, on, fails) = (threads[below(4)], below(2) == 0, below(5) == 0);
            rig.owner().fails.set(fails);
            if on && fails && !model.0.iter().any(|entry| (entry.1, entry.2) == (event, thread)) {
                failed_hook = Some(Hook::On(event, target(thread)));
            } else if on {
                next.0.insert((number, event, thread));
            } else {
                next.0.remove(&(number, event, thread));
            }
            assert_eq!(
                rig.set(env, on, event, thread).err(),
                failed_hook.map(|_| ErrorCode::OUT_OF_MEMORY),
                "{at}"
            );
        }

        let mut hooks = rig.owner().hooks.take();
        hooks.sort();
        assert_eq!(hooks, failed_hook.map_or_else(|| model.hooks(&next), |hook| vec![hook]), "{at}");
        *roll_backs += usize::from(failed_hook.is_some());
        *listeners += usize::from(hooks.contains(&Hook::Listener(false)));
        *hooks_seen += hooks.len();
        model = next;

        assert_eq!(rig.enabled_anywhere(), model.mask(|_, _| true), "{at}");
        for &(number, env) in &envs {
            assert_eq!(rig.thread_union(env), Ok(model.mask(|e, t| e == number && t != 0)), "{at}");
            for thread in threads {
                assert_eq!(
                    rig.mask(env, target(thread)),
                    Ok(model.mask(|e, t| (e, t) == (number, thread))),
                    "{at}"
                );
            }
        }
        for thread in threads {
            let entries = rig.enter(thread);
            assert_eq!(entries, model.notes(EventId::METHOD_ENTRY, thread, "entry"), "{at}");
            *deliveries += entries.len();
            // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
            unsafe { rig.dispatch_vm_object_alloc(null(), handle(thread), null(), null(), 0) };
            assert_eq!(notes(), model.notes(EventId::VM_OBJECT_ALLOC, thread, "alloc"), "{at}");
        }
        // SAFETY: the event has no arguments.
        unsafe { rig.dispatch_garbage_collection_start() };
        assert_eq!(notes(), model.notes(EventId::GARBAGE_COLLECTION_START, 0, "gc"), "{at}");
    }
}
