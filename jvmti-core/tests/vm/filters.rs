//! Breakpoints, watches and frame pops.

use std::ptr::null_mut as null;

use jvmti_core::vm::{Request, ThreadId};
use jvmti_core::{Capabilities, ErrorCode, EventId, FieldId, Frame, sys};

use crate::support::{Rig, handle, method, notes, noting};

#[test]
fn breakpoints_and_watches_reach_only_those_who_asked() {
    let rig = Rig::new();
    let events = [EventId::BREAKPOINT, EventId::FIELD_ACCESS, EventId::FIELD_MODIFICATION];
    let [a, b, c] = [1, 2, 3].map(|number| rig.env(number, noting(), &events));
    // SAFETY: this VM's ids are numbers, and no JVM gets one.
    let field = unsafe { FieldId::from_raw(handle(8)) };
    let place = Request::Breakpoint(Frame::new(method(8), 8));
    let (read, write) = (Request::FieldAccess(field), Request::FieldModification(field));
    for (env, request) in [(c, place), (a, place), (b, read), (c, write)] {
        rig.add_request(env, request).unwrap();
        assert_eq!(rig.add_request(env, request), Err(ErrorCode::DUPLICATE));
    }
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    let raise = |id: usize, location| unsafe {
        rig.dispatch_breakpoint(null(), handle(1), handle(id), location);
        rig.dispatch_field_access(null(), handle(1), null(), 0, null(), null(), handle(id));
        rig.dispatch_field_modification(
            null(),
            handle(1),
            null(),
            0,
            null(),
            null(),
            handle(id),
            0,
            sys::jvalue { j: 0 },
        );
        notes()
    };
    assert_eq!(raise(8, 8), ["1 break", "3 break", "2 read", "3 write"]);
    assert_eq!(raise(8, 9), ["2 read", "3 write"]);
    assert!(raise(9, 8).is_empty());

    assert_eq!(rig.remove_request(b, place), Err(ErrorCode::NOT_FOUND));
    rig.set(b, false, EventId::FIELD_ACCESS, 0).unwrap();
    rig.on("1 break", move |rig| rig.remove_request(c, place).unwrap());
    assert_eq!(raise(8, 8), ["1 break", "3 break", "3 write"]);
    assert_eq!(raise(8, 8), ["1 break", "3 write"]);
    rig.dispose_environment(a).unwrap();
    assert_eq!([place, read, write].map(|request| rig.is_requested(request)), [false, true, true]);
    rig.set_capabilities(b, Capabilities::NONE).unwrap();
    assert_eq!(rig.add_request(b, place), Err(ErrorCode::MUST_POSSESS_CAPABILITY));
}

fn pop(rig: &Rig, thread: usize, frames: usize) -> Vec<String> {
    rig.owner().frames.set(frames);
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_frame_pop(null(), handle(thread), null(), false) };
    notes()
}

#[test]
fn a_frame_pop_reaches_who_asked_and_is_used_up_even_when_the_event_is_off() {
    let rig = Rig::new();
    let [a, b] = [1, 2].map(|number| rig.env(number, noting(), &[EventId::FRAME_POP]));
    rig.owner().frames.set(3);
    for (env, depth) in [(b, 0), (a, 1), (b, 2)] {
        rig.notify_frame_pop(env, ThreadId(1), depth).unwrap();
    }
    assert_eq!(rig.notify_frame_pop(a, ThreadId(1), 1), Err(ErrorCode::DUPLICATE));
    assert_eq!(rig.notify_frame_pop(a, ThreadId(1), 3), Err(ErrorCode::NO_MORE_FRAMES));
    assert!(pop(&rig, 2, 3).is_empty() && pop(&rig, 1, 4).is_empty());
    assert_eq!(pop(&rig, 1, 3), ["2 pop"]);
    assert!(pop(&rig, 1, 3).is_empty());
    assert_eq!(pop(&rig, 1, 2), ["1 pop"]);
    [a, b].iter().for_each(|&env| rig.set(env, false, EventId::FRAME_POP, 0).unwrap());
    assert!(rig.has_frame_pop_requests() && pop(&rig, 1, 1).is_empty());
    rig.set(b, true, EventId::FRAME_POP, 0).unwrap();
    assert!(!rig.has_frame_pop_requests() && pop(&rig, 1, 1).is_empty());
}

#[test]
fn frame_pop_requests_go_with_their_thread_or_environment() {
    let rig = Rig::new();
    let [a, b] = [1, 2].map(|number| rig.env(number, noting(), &[]));
    rig.owner().frames.set(1);
    rig.notify_frame_pop(a, ThreadId(1), 0).unwrap();
    // SAFETY: handles are numbers in this VM, and neither its owner nor a callback reads through one.
    unsafe { rig.dispatch_thread_end(null(), handle(1)) };
    assert!(!rig.has_frame_pop_requests());
    rig.notify_frame_pop(a, ThreadId(2), 0).unwrap();
    rig.dispose_environment(a).unwrap();
    assert!(!rig.has_frame_pop_requests());

    rig.on("frame count", move |rig| rig.dispose_environment(b).unwrap());
    assert_eq!(rig.notify_frame_pop(b, ThreadId(2), 0), Err(ErrorCode::INVALID_ENVIRONMENT));
    assert!(!rig.has_frame_pop_requests());
}
