//! The ranges of compiled code, from a map alone.
#![forbid(unsafe_code)]

use jvmti_agent::VmKind;
use jvmti_agent::prelude::*;
use jvmti_agent::testing::TestVm;

use crate::Log;

#[derive(Default)]
struct Ranges(Log);

default_agent!(Ranges);

#[jvmti_listener]
impl Ranges {
    #[jvmti_event]
    fn loaded(&self, event: &CompiledMethodLoad) {
        let base = event.code_address();
        for (range, location) in event.location_ranges() {
            self.0.add(format_args!("{}..{} {location}", range.start - base, range.end - base));
        }
    }
}

fn ranges(kind: VmKind, map: &[(usize, i64)]) -> Vec<String> {
    let (vm, code) = (TestVm::posing_as(kind), vec![0; 50]);
    let agent = vm.attach::<Ranges>("").unwrap();
    let map: Vec<_> =
        map.iter().map(|&(offset, location)| (code.as_ptr().addr() + offset, location)).collect();
    vm.compiled_method_load(vm.method(vm.class("A"), "m", "()V"), &code, &map);
    agent.0.take()
}

#[test]
fn an_entrys_address_ends_its_range_on_hotspot_and_starts_it_elsewhere() {
    let map = [(10, 1), (30, 2)];
    assert_eq!(ranges(VmKind::HotSpot, &map), ["0..10 1", "10..30 2"]);
    for kind in [VmKind::Host, VmKind::OpenJ9] {
        assert_eq!(ranges(kind, &map), ["10..30 1", "30..50 2"]);
    }
}

#[test]
fn an_odd_map_gives_ascending_ranges_inside_the_code() {
    assert!(ranges(VmKind::HotSpot, &[]).is_empty());
    let map = [(10, 1), (10, 2), (20, -1), (15, 3), (30, 4), (70, 5), (80, 6)];
    assert_eq!(ranges(VmKind::HotSpot, &map), ["0..10 1", "20..30 4", "30..50 5"]);
}
