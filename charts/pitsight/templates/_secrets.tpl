{{/*
Sets .Values.made to the data of each Secret that the chart owns, by component. What the cluster already has
is kept. It runs once, as a second run would draw other passwords.
*/}}
{{- define "pitsight.makeSecrets" -}}
{{- if not (hasKey .Values "made") }}
  {{- $made := dict }}
  {{- $kept := dict }}
  {{- range list "passwords" "authority" "services-tls" "entry-tls" }}
    {{- $_ := set $kept . (lookup "v1" "Secret" $.Release.Namespace (include "pitsight.name" (list $ .)) | dig "data" dict) }}
  {{- end }}

  {{- if not .Values.existingSecret }}
    {{- $passwords := dict }}
    {{- range list "operator-token" "triton-secret" "minio-password" "redis-password" }}
      {{- $_ := set $passwords . (get $kept.passwords . | default (randAlphaNum 40 | b64enc)) }}
    {{- end }}
    {{- $_ := set $made "passwords" $passwords }}
  {{- end }}

  {{- $wanted := dict }}
  {{- if not .Values.tls.existingSecret }}
    {{- $_ := set $wanted "services-tls" (list (printf "*.%s.svc" .Release.Namespace)) }}
  {{- end }}
  {{- if not .Values.entry.existingSecret }}
    {{- $inside := list (include "pitsight.host" (list . "entry")) (include "pitsight.host" (list . "dashboard")) }}
    {{- $_ := set $wanted "entry-tls" (concat .Values.entry.hosts $inside) }}
  {{- end }}

  {{- if $wanted }}
    {{- $authority := $kept.authority }}
    {{- with .Values.tls.authoritySecret }}
      {{- $authority = lookup "v1" "Secret" $.Release.Namespace . | dig "data" dict }}
      {{- if not (get $authority "tls.key") }}
        {{- fail (printf "tls.authoritySecret names '%s', and no Secret of that name with tls.crt and tls.key can be read." .) }}
      {{- end }}
    {{- else }}
      {{- if not $authority }}
        {{- $new := genCAWithKey (include "pitsight.name" (list . "authority")) 3650 (genPrivateKey "ecdsa") }}
        {{- $authority = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) }}
      {{- end }}
      {{- $_ := set $made "authority" $authority }}
    {{- end }}
    {{- $signer := buildCustomCert (get $authority "tls.crt") (get $authority "tls.key") }}

    {{- range $component, $hosts := $wanted }}
      {{- $data := get $kept $component }}
      {{- $listed := join "," $hosts | b64enc }}
      {{- if or (ne (get $data "hosts") $listed) (ne (get $data "ca.crt") (get $authority "tls.crt")) }}
        {{- /* Loopback is for probes and `kubectl port-forward`. */}}
        {{- $addresses := list "127.0.0.1" }}
        {{- $names := list "localhost" }}
        {{- range $hosts }}
          {{- if regexMatch "^[0-9.]+$" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $names = append $names . }}{{ end }}
        {{- end }}
        {{- $new := genSignedCertWithKey $component $addresses $names 3650 $signer (genPrivateKey "ecdsa") }}
        {{- $data = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) "ca.crt" (get $authority "tls.crt") "hosts" $listed }}
      {{- end }}
      {{- $_ := set $made $component $data }}
    {{- end }}
  {{- end }}
  {{- $_ := set .Values "made" $made }}
{{- end }}
{{- end }}

{{/* It changes when a generated password or certificate that this pod uses does, which restarts the pod. */}}
{{- define "pitsight.secretsDigest" -}}
{{- $root := first . }}
{{- $spec := last . }}
{{- include "pitsight.makeSecrets" $root }}
{{- $used := list }}
{{- range $component, $data := $root.Values.made }}
  {{- if eq $component "passwords" }}
    {{- range $key, $value := $data }}{{ if contains $key $spec }}{{ $used = append $used $value }}{{ end }}{{ end }}
  {{- else if contains (include "pitsight.name" (list $root $component)) $spec }}
    {{- $used = append $used $data }}
  {{- end }}
{{- end }}
{{- toJson $used | sha256sum }}
{{- end }}
