//! What is a listener because of the listeners that it holds.

use std::sync::Arc;

use super::Listener;
use super::delivery::Delivery;
use super::plan::Plan;
use super::tree::Tree;
use crate::Event;

#[diagnostic::do_not_recommend]
impl<L: Listener> Listener for Option<L> {
    const PLAN: Plan = L::PLAN;

    fn register<'a>(&'a self, tree: &mut Tree<'a>) {
        match self {
            Some(listener) => listener.register(tree),
            None => tree.add_absent(&L::PLAN),
        }
    }

    #[inline(always)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
        match self {
            Some(listener) => listener.dispatch(delivery),
            None => delivery.skip(const { L::PLAN.len() }),
        }
    }
}

macro_rules! pointers {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L: Listener> Listener for $pointer<L> {
            const PLAN: Plan = L::PLAN;

            fn register<'a>(&'a self, tree: &mut Tree<'a>) {
                L::register(self, tree);
            }

            #[inline(always)]
            fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
                L::dispatch(self, delivery);
            }
        }
    )*};
}

pointers!(Box Arc);

macro_rules! sequences {
    ($($sequence:ty $(, $len:ident)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L: Listener $(, const $len: usize)?> Listener for $sequence {
            const PLAN: Plan = L::PLAN;

            fn register<'a>(&'a self, tree: &mut Tree<'a>) {
                self.iter().for_each(|listener| listener.register(tree));
            }

            #[inline(always)]
            fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
                for listener in self.iter() {
                    listener.dispatch(delivery);
                }
            }
        }
    )*};
}

sequences!(Vec<L>; Box<[L]>; [L; N], N;);

/// Calls a macro for each length of tuple, with each element's type and index.
macro_rules! for_each_tuple {
    ($callback:ident) => {
        for_each_tuple!($callback [A 0] B 1 C 2 D 3 F 4 G 5 H 6 I 7 J 8 K 9 L 10 M 11);
    };
    ($callback:ident [$($done:tt)*]) => {
        $callback!($($done)*);
    };
    ($callback:ident [$($done:tt)*] $next:ident $index:tt $($rest:tt)*) => {
        $callback!($($done)*);
        for_each_tuple!($callback [$($done)* $next $index] $($rest)*);
    };
}

pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($element:ident $index:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($element: Listener),*> Listener for ($($element,)*) {
            const PLAN: Plan = Plan::of(&[$($element::PLAN),*]);

            fn register<'a>(&'a self, tree: &mut Tree<'a>) {
                tree.add(self, &Self::PLAN, |tree| { $(self.$index.register(tree);)* });
            }

            #[inline(always)]
            fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
                $(self.$index.dispatch(delivery);)*
            }
        }
    };
}

for_each_tuple!(tuple);
