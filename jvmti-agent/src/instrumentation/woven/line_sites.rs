//! Gives the selected lines of one class their sites and their probes.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::sync::Arc;

use jvmti_classfile::{LineProbe, LineStart, MethodInfo};

use super::ledger::SharedRecord;
use super::spent;
use crate::MethodName;
use crate::env::method_name::unloaded_method_name;
use crate::instrumentation::hooks::loaded::decode;
use crate::instrumentation::hooks::need::{self, Line, LineNeed, Need, Shape, find_local};
use crate::instrumentation::hooks::values::declare;
use crate::instrumentation::{HotSpot, lock};

type LeftAlone = (MethodName, Option<Arc<LineNeed>>, String);

pub(super) struct LineSites<'a> {
    backend: &'a HotSpot,
    record: &'a SharedRecord,
    class: &'a str,
    plan: &'a HashMap<MethodName, Need>,
    /// The sites that no code has had before.
    new: Vec<(MethodName, Shape)>,
    left_alone: Vec<LeftAlone>,
}

impl<'a> LineSites<'a> {
    pub(super) fn new(
        backend: &'a HotSpot,
        record: &'a SharedRecord,
        class: &'a str,
        plan: &'a HashMap<MethodName, Need>,
    ) -> Self {
        Self { backend, record, class, plan, new: Vec::new(), left_alone: Vec::new() }
    }

    /// The class file with its probes, unless it gets none.
    pub(super) fn weave(
        &mut self,
        bytes: &[u8],
        probe_class: &str,
    ) -> jvmti_classfile::Result<Option<Vec<u8>>> {
        let (class, plan) = (self.class, self.plan);
        if plan.values().all(|need| need.lines.is_empty()) {
            return Ok(None);
        }
        let planned = |name: &[u8], descriptor: &[u8]| {
            plan.get_key_value(&unloaded_method_name(class, &decode(name), &decode(descriptor)))
                .filter(|(_, need)| !need.lines.is_empty())
        };
        let mut select = |method: &MethodInfo<'_>| {
            let (_, need) = planned(method.name, method.descriptor)?;
            Some(need.lines.iter().any(|line| line.has_all_locals || !line.locals.is_empty()))
        };
        let mut probe = |method: &MethodInfo<'_>, start: &LineStart<'_>| {
            let (method, need) = planned(method.name, method.descriptor)?;
            self.probe(method, need, start)
        };
        let woven = jvmti_classfile::weave_lines(bytes, probe_class, &mut select, &mut probe)?;
        for one in &woven.left_alone {
            let Some((method, _)) = planned(one.name, one.descriptor) else { continue };
            self.free(&|other| other == method);
            self.left_alone.push((method.clone(), None, one.reason.to_string()));
        }
        Ok((woven.woven > 0).then(|| woven.bytes.into_owned()))
    }

    fn probe(&mut self, method: &MethodName, need: &Need, start: &LineStart<'_>) -> Option<LineProbe> {
        let texts: Vec<_> =
            start.locals.iter().map(|local| (decode(local.name), decode(local.descriptor))).collect();
        let declare = |indices: &[usize]| {
            declare(indices.iter().map(|&index| (Some(&*texts[index].0), &*texts[index].1)))
        };
        let (mut locals, mut served) = (Vec::from_iter(0..texts.len()), Vec::new());
        let in_scope = declare(&locals);
        for need in need.lines.iter().filter(|need| need.is_for(start.line)) {
            match need.fault(start.line, &in_scope) {
                Some(fault) => self.left_alone.push((method.clone(), Some(Arc::clone(need)), fault)),
                None => served.push(need),
            }
        }
        served.first()?;
        let (has_all_locals, keeps_this) =
            (served.iter().any(|need| need.has_all_locals), served.iter().any(|need| need.keeps_this));
        let wanted =
            || served.iter().flat_map(|need| &need.locals).filter_map(|wanted| find_local(wanted, &in_scope));
        locals.retain(|&index| has_all_locals || wanted().any(|local| *local == in_scope[index]));
        let in_scope = wanted().next().map(|_| need::in_scope(&in_scope)).unwrap_or_default().into();
        let line = Arc::new(Line {
            number: start.line,
            locals: declare(&locals),
            in_scope,
            has_all_locals,
            keeps_this,
        });

        let (sites, key, mut record) =
            (&self.backend.sites, (method.clone(), Shape::Line(Arc::clone(&line))), lock(self.record));
        let own = sites.get(*record.sites.get(&(method.clone(), need.shape()))?)?;
        let reached_by = Arc::clone(record.reached_by.entry(method.clone()).or_default());
        let Some(number) = sites.put_line(record.sites.get(&key).copied(), &own, line, reached_by) else {
            self.left_alone.push((
                method.clone(),
                None,
                "too many methods and lines are woven already".to_owned(),
            ));
            return None;
        };
        if record.sites.insert(key.clone(), number).is_none() {
            self.new.push(key);
        }
        Some(LineProbe { id: number as i32, locals, passes_this: keeps_this })
    }

    fn free(&mut self, is_unused: &dyn Fn(&MethodName) -> bool) {
        let mut record = lock(self.record);
        let unused = self.new.extract_if(.., |(method, _)| is_unused(method));
        self.backend
            .sites
            .free(Vec::from_iter(unused.filter_map(|key| record.sites.remove(&key))).into_iter());
    }

    /// The class keeps its own code.
    pub(super) fn give_up(mut self) {
        self.free(&|_| true);
    }

    pub(super) fn finish(self) -> Vec<LeftAlone> {
        let numbers =
            Vec::from_iter(self.new.iter().filter_map(|key| lock(self.record).sites.get(key).copied()));
        if !numbers.is_empty() {
            // A line of a class that is gone may have had one of these numbers.
            spent::renew(self.backend, &numbers);
            self.backend.ledger.grow(numbers.len(), &self.backend.sites);
        }
        self.left_alone
    }
}
