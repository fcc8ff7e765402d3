//! The tutorial's finished agent, with its own test. The test `real_examples` attaches it to H2.

mod slow_log;

#[test]
fn the_page_shows_this_agent_and_its_test() {
    let page = include_str!("../../../../docs/tutorial.md");
    let blocks = page.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let [_first_hook, agent, test] = Vec::from_iter(blocks)[..] else { panic!("it has other blocks") };
    assert_eq!(format!("{agent}\n{test}"), include_str!("slow_log.rs"));
}
