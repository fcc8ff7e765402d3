//! Handlers that change the calls in `Changed`.

use jvmti_agent::prelude::*;

pub(crate) struct Changes;

fn refused(result: Result<()>) -> Result<()> {
    println!("refused: {}", result.expect_err("the change is wrong"));
    Ok(())
}

#[jvmti_listener]
impl Changes {
    #[jvmti_event(methods = "Changed.locked", changes)]
    fn entry(&self, event: &MethodEntered, how: i32) -> Result<()> {
        match how {
            1 => event.return_early(-5_i64),
            2 | -2 => event.throw_new(jni_str!("Changed$Own"), "injected"),
            3 => {
                event.set_argument(2, 100.5)?;
                event.set_argument(1, "longer")
            }
            4 => {
                refused(event.return_early(5))?;
                refused(event.set_argument(1, event.thread()))?;
                refused(event.set_argument(3, 1))?;
                refused(event.throw_new(jni_str!("java/lang/String"), ""))?;
                refused(event.throw_new(jni_str!("java/lang/VirtualMachineError"), ""))?;
                refused(event.throw_new(jni_str!("Missing"), ""))
            }
            5 => event.return_early(1_i64).and(Err(Error::msg("on purpose"))),
            _ => Ok(()),
        }
    }

    #[jvmti_event(methods = "Changed.locked", changes)]
    fn panics(&self, event: &MethodEntered, how: i32) -> Result<()> {
        if how == 6 {
            event.return_early(1_i64)?;
            panic!("on purpose");
        }
        Ok(())
    }

    #[jvmti_event(methods = "Changed.locked")]
    fn unasked(&self, event: &MethodEntered, how: i32) -> Result<()> {
        if how == 7 { refused(event.return_early(1_i64)) } else { Ok(()) }
    }

    #[jvmti_event(methods = "Changed.locked", changes)]
    fn exit(&self, event: &MethodExited, how: i32) -> Result<()> {
        println!("ended: {how} returns");
        match how {
            10 => event.set_return_value(i64::MAX),
            11 => event.throw_new(jni_str!("java/lang/StackOverflowError"), "injected"),
            _ => Ok(()),
        }
    }

    #[jvmti_event(methods = "Changed.locked", changes)]
    fn unwind(&self, event: &MethodUnwound, how: i32) -> Result<()> {
        println!("ended: {how} throws");
        match how {
            21 => event.set_return_value(9_i64),
            22 => event.throw_new(jni_str!("java/io/IOException"), "replaced"),
            _ => Ok(()),
        }
    }

    #[jvmti_event(methods = "Changed.name", changes)]
    fn name(&self, event: &MethodExited, how: i32) -> Result<()> {
        match how {
            1 => event.set_return_value("other"),
            2 => event.set_return_value(None::<&str>),
            _ => Ok(()),
        }
    }

    #[jvmti_event(methods = "Changed.nothing", changes)]
    fn skip(&self, event: &MethodEntered, how: i32) -> Result<()> {
        if how == 0 { event.return_early(JValue::Void) } else { Ok(()) }
    }

    #[jvmti_event(methods = "Changed.nothing", changes)]
    fn swallow(&self, event: &MethodUnwound) -> Result<()> {
        event.set_return_value(JValue::Void)
    }

    #[jvmti_event(methods = "Changed$Base.<init>", changes)]
    fn constructor(&self, event: &MethodEntered, how: i32) -> Result<()> {
        match how {
            0 => refused(event.return_early(JValue::Void)),
            1 => event.set_argument(1, 8),
            2 => event.throw_new(jni_str!("Changed$Own"), "before"),
            _ => Ok(()),
        }
    }

    #[jvmti_event(methods = "Changed$Base.<init>", changes)]
    fn constructed(&self, event: &MethodExited, how: i32) -> Result<()> {
        if how == 3 { event.throw_new(jni_str!("Changed$Own"), "after") } else { Ok(()) }
    }

    #[jvmti_event(methods = "java.lang.ProcessBuilder.start()", changes)]
    fn guard(&self, event: &MethodEntered) -> Result<()> {
        event.throw_new(jni_str!("java/lang/SecurityException"), "blocked")
    }

    /// The JVM calls it, on top of the application's frame.
    #[jvmti_event(methods = "java.lang.ClassLoader.findNative", changes)]
    fn link(&self, event: &MethodEntered) {
        println!("native: {}", event.return_early(16_i64).is_ok());
    }

    /// The application calls it once, and so does `isHidden`.
    #[jvmti_event(methods = "java.io.File.getName()", changes)]
    fn file(&self, event: &MethodExited) -> Result<()> {
        if event.jvmti().value(event.return_value())?.get::<String>()? != "hooked" {
            return Ok(());
        }
        event.set_return_value(".hidden").or_else(|error| refused(Err(error)))
    }
}
