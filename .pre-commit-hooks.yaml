- id: dagmata-amr
  name: Check AMR graphs
  entry: dagmata check amr
  language: python
  files: \.(amr|penman)$
  require_serial: true
- id: dagmata-ud
  name: Check UD trees
  entry: dagmata check ud
  language: python
  files: \.conllu$
  require_serial: true
- id: dagmata-check
  name: Check graphs against rules
  description: Name the rules first in `args`.
  entry: dagmata check
  language: python
  files: \.(amr|penman|umr|mrp|conllu|sdp)$
  require_serial: true
