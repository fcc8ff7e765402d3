#![deny(warnings)]
use std::fmt::Display;
use std::sync::Arc;

use jvmti_agent::prelude::*;

struct Printer<T, const N: usize>(T);

#[jvmti_listener]
impl<T: Display, const N: usize> Printer<T, N> {
    #[jvmti_event]
    fn ended(&self, _: &VmDeath) {
        println!("{} {N}", self.0);
    }

    #[jvmti_event]
    fn started<'a>(_: &'a VmInit) -> std::io::Result<()> {
        Ok(())
    }
}

#[derive(Listener)]
struct Both<A, B>(Box<A>, Option<Arc<B>>);

impl Agent for Both<Printer<u8, 1>, Printer<String, 2>> {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self(Box::new(Printer(1)), None))
    }
}

export_agent!(Both<Printer<u8, 1>, Printer<String, 2>>);

fn main() {}
