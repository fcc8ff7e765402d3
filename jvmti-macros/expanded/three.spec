# Three events in the format of spec/events.spec. table.rs is what they expand to in jvmti-core.

event 50 VMInit
    doc         The JVM is ready.
    since       1.0
    phases      live
    per-thread  no
    calls       jni
    re-entry    delivered
    param       jni_env | JNIEnv*
    param       thread  | jthread | | The main thread.

event 51 VMDeath
    doc         The JVM is ending.
    since       1.0
    phases      live
    per-thread  no
    calls       jni
    re-entry    delivered
    param       jni_env | JNIEnv*

reserved 52

event 53 ObjectFree
    doc         A tagged object was collected.
    since       1.0
    capability  can_generate_object_free_events
    phases      live
    per-thread  no
    calls       restricted
    re-entry    delivered
    param       tag | jlong | | Its tag.
