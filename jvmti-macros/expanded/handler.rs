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
impl jvmti_agent::__private::Listener for started {
    const PLAN: jvmti_agent::__private::Plan = jvmti_agent::__private::Plan {
        fields: &[],
        handlers: &[jvmti_agent::__private::HandlerInfo::new(
            "started",
            <VmInit as jvmti_agent::__private::Event>::INFO,
        )],
        is_agent: false,
    };
    #[inline(always)]
    fn dispatch<__Event: jvmti_agent::__private::Event>(
        &self,
        __delivery: &mut jvmti_agent::__private::Delivery<'_, __Event>,
    ) {
        if const { __Event::INFO.is(<VmInit as jvmti_agent::__private::Event>::INFO) } {
            __delivery.run(|__event| {
                let __returned = started(__event);
                jvmti_agent::__private::Outcome::into_result(__returned)
            });
        } else {
            __delivery.skip(1);
        }
    }
}
impl jvmti_agent::__private::Agent for started {
    fn load(_: &mut jvmti_agent::__private::Load<'_>) -> jvmti_agent::__private::Result<Self> {
        ::core::result::Result::Ok(Self {})
    }
}
