// The expansion of:
//
// #[jvmti_event]
// fn started(event: &VmInit) -> Result<()> { greet(event.thread()) }

fn started(event: &VmInit) -> Result<()> {
    greet(event.thread())
}
#[doc(hidden)]
#[derive(:: core :: fmt :: Debug, :: core :: default :: Default)]
struct started {}
#[automatically_derived]
impl jvmti_event::__private::Listener for started {
    const PLAN: jvmti_event::__private::Plan = jvmti_event::__private::Plan {
        fields: &[],
        handlers: &[jvmti_event::__private::HandlerInfo::new(
            "started",
            <VmInit as jvmti_event::__private::Event>::INFO,
        )],
        is_agent: false,
    };
    #[inline(always)]
    fn dispatch<__Event: jvmti_event::__private::Event>(
        &self,
        __delivery: &mut jvmti_event::__private::Delivery<'_, __Event>,
    ) {
        if const { __Event::INFO.is(<VmInit as jvmti_event::__private::Event>::INFO) } {
            __delivery.run(|__event| {
                let __returned = started(__event);
                jvmti_event::__private::Outcome::into_result(__returned)
            });
        } else {
            __delivery.skip(1);
        }
    }
}
impl jvmti_event::__private::Agent for started {
    fn load(_: &mut jvmti_event::__private::Load<'_>) -> jvmti_event::__private::Result<Self> {
        ::core::result::Result::Ok(Self {})
    }
}
