//! Figures as OTLP/JSON gauges, stamped with the time at which the run started.

use bench_format::IndexMap;
use bench_format::cell::Cell;

use bench_format::number::Unit;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::{
    Gauge, Metric, MetricsData, NumberDataPoint, ResourceMetrics, ScopeMetrics, metric,
    number_data_point,
};
use opentelemetry_proto::tonic::resource::v1::Resource;

use super::words;
use crate::error::Error;
use crate::judged::Sound;

pub fn render(
    Sound {
        verdict, evidence, ..
    }: Sound,
) -> Result<MetricsData, Error> {
    let started: jiff::Timestamp = evidence.started.parse().map_err(Error::format("otlp"))?;
    let time_unix_nano = u64::try_from(started.as_nanosecond()).unwrap_or(0);
    let mut gauges = IndexMap::<(String, &str), Vec<_>>::new();
    let mut add = |name: String, unit, cell: &Cell, own: &[(&str, String)], value: f64| {
        let axes = cell
            .0
            .iter()
            .map(|(axis, value)| attribute(&format!("bench.cell.{axis}"), value));
        let attributes = own
            .iter()
            .map(|(key, value)| attribute(key, value))
            .chain(axes)
            .collect();
        let value = Some(number_data_point::Value::AsDouble(value));
        gauges
            .entry((name, unit))
            .or_default()
            .push(NumberDataPoint {
                attributes,
                time_unix_nano,
                value,
                ..Default::default()
            });
    };
    let unit = |unit: Unit| match unit {
        Unit::Nanoseconds => "ns",
        Unit::Bytes => "By",
        Unit::PerSecond => "1/s",
        Unit::BytesPerSecond => "By/s",
        Unit::None => "1",
    };
    for finding in &verdict.findings {
        let Some(figure) = &finding.value else {
            continue;
        };
        let own = [
            ("bench.gate", finding.gate.clone()),
            ("bench.result", finding.result.to_string()),
            ("bench.basis", finding.basis.to_string()),
        ];
        let name = finding
            .metric
            .iter()
            .fold(format!("bench.gate.{}", finding.kind), |name, metric| {
                format!("{name}.{metric}")
            });
        add(
            name,
            unit(words::unit(finding)),
            &finding.cell,
            &own,
            figure.approximately(),
        );
    }
    for (cell, (metric, all)) in evidence
        .cells
        .iter()
        .flat_map(|cell| cell.metrics.iter().map(move |metric| (cell, metric)))
    {
        for (statistic, figure) in [
            ("median", &all.median),
            ("min", &all.min),
            ("max", &all.max),
            ("p95", &all.p95),
        ] {
            add(
                format!("bench.run.{metric}"),
                unit(all.unit.as_deref().map_or(metric.unit(), Unit::of_symbol)),
                &cell.cell,
                &[("bench.statistic", statistic.into())],
                figure.approximately(),
            );
        }
    }

    let metrics = gauges
        .into_iter()
        .map(|((name, unit), data_points)| Metric {
            name,
            unit: unit.into(),
            data: Some(metric::Data::Gauge(Gauge { data_points })),
            ..Default::default()
        });
    let mut attributes = vec![
        attribute("service.name", &evidence.spec_name),
        attribute("bench.bundle", &verdict.bundle),
        attribute("bench.verdict", &verdict.verdict.to_string()),
        attribute("bench.hardware_kind", &evidence.host.hardware_kind),
    ];
    attributes.extend(
        evidence
            .checkout
            .iter()
            .map(|checkout| attribute("vcs.ref.head.revision", &checkout.commit)),
    );
    let scope = InstrumentationScope {
        name: env!("CARGO_PKG_NAME").into(),
        version: env!("CARGO_PKG_VERSION").into(),
        ..Default::default()
    };
    let resource = ResourceMetrics {
        resource: Some(Resource {
            attributes,
            ..Default::default()
        }),
        scope_metrics: vec![ScopeMetrics {
            scope: Some(scope),
            metrics: metrics.collect(),
            ..Default::default()
        }],
        ..Default::default()
    };
    Ok(MetricsData {
        resource_metrics: vec![resource],
    })
}

fn attribute(key: &str, value: &str) -> KeyValue {
    let value = AnyValue {
        value: Some(any_value::Value::StringValue(value.into())),
    };
    KeyValue {
        key: key.into(),
        value: Some(value),
        ..Default::default()
    }
}
