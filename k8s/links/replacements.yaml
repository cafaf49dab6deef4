apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: links
replacements:
  - source: {kind: Namespace, fieldPath: metadata.name}
    targets:
      - select: {kind: PrometheusRule}
        reject:
          - name: shopwatch
        fieldPaths: [spec.groups.0.rules.0.labels.namespace]
      - select: {kind: PrometheusRule, name: shopwatch}
        fieldPaths: [spec.groups.*.rules.*.expr]
        options: {delimiter: '"', index: 1}
      - select: {kind: AlertmanagerConfig}
        fieldPaths: ["spec.receivers.[name=chat].webhookConfigs.0.url"]
        options: {delimiter: ., index: 1}
  - source: {kind: ConfigMap, name: shopwatch-links, fieldPath: data.RUNBOOK_URL}
    targets:
      - select: {kind: PrometheusRule, name: shopwatch}
        fieldPaths: ["spec.groups.[name=shopwatch-alerts].rules.*.annotations.runbook_url"]
        options: {delimiter: "#", index: 0}
