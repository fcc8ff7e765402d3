//! What a handler reads of a call or a line without naming it as a parameter.
#![forbid(unsafe_code)]

use std::any::Any;

use super::events::{Borrowed, LineReached, MethodEntered, MethodExited, MethodUnwound};
use super::values::Variable;
use crate::{Error, Result};

impl Borrowed {
    fn variables(
        &self,
        is_asked: bool,
        what: &str,
    ) -> Result<impl ExactSizeIterator<Item = Variable<'_>> + Clone + use<'_>> {
        match self.call().hook {
            _ if !is_asked => Err(Error::msg(format_args!(
                "all {what} are passed only on request: call `{what}()` in the body of the `#[jvmti_event]` itself, \
                 or select the methods with `Methods::with_{what}`"
            ))),
            Some(hook) => Ok(hook.values.variables()),
            None => Err(Error::msg("the constructor's arguments are gone: it ended in `super(..)`")),
        }
    }

    fn check_carries(&self) -> Result<()> {
        self.methods().carries.then_some(()).ok_or_else(|| {
            Error::msg(
                "a value is carried only on request: call `carry` and `carried` in the body of the `#[jvmti_event]` \
                 itself, or select the methods with `Methods::with_carry`",
            )
        })
    }
}

macro_rules! arguments {
    ($($event:ident)*) => {$(
        impl $event {
            /// All arguments, as they were at the entry. It is an error without
            /// [`Methods::with_arguments`](crate::instrumentation::Methods::with_arguments).
            pub fn arguments(&self) -> Result<impl ExactSizeIterator<Item = Variable<'_>> + Clone> {
                self.0.variables(self.0.methods().has_all_arguments, "arguments")
            }
        }
    )*};
}

macro_rules! carried {
    ($($event:ident)*) => {$(
        impl $event {
            /// Takes the `T` that was given to [`MethodEntered::carry`] in this call, if any was. It is an error
            /// without [`Methods::with_carry`](crate::instrumentation::Methods::with_carry).
            pub fn carried<T: Any>(&self) -> Result<Option<T>> {
                self.0.check_carries()?;
                Ok(self.0.call().hook.and_then(|hook| hook.carried?.take()))
            }
        }
    )*};
}

arguments!(MethodEntered MethodExited MethodUnwound);
carried!(MethodExited MethodUnwound);

impl MethodEntered {
    /// Keeps `value` until this call ends. There a handler can take it by its type, so let that be a type of your own.
    /// Otherwise it is dropped then.
    ///
    /// It is an error without [`Methods::with_carry`](crate::instrumentation::Methods::with_carry).
    pub fn carry(&self, value: impl Any + Send) -> Result<()> {
        self.0.check_carries()?;
        let carried = self.0.call().hook.and_then(|hook| hook.carried);
        carried.ok_or_else(|| Error::msg("this call cannot carry a value"))?.put(Box::new(value));
        Ok(())
    }
}

impl LineReached {
    /// The locals that have a value here, without `this`. A class that was compiled without `-g` has none.
    ///
    /// It is an error without [`Methods::with_locals`](crate::instrumentation::Methods::with_locals).
    pub fn locals(&self) -> Result<impl ExactSizeIterator<Item = Variable<'_>> + Clone> {
        self.0.variables(self.0.methods().has_all_locals, "locals")
    }

    /// The name of the source file, without a folder, if the class has it.
    pub fn source_file(&self) -> Option<&str> {
        self.0.call().hook?.source_file
    }
}
