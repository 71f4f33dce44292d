"""What `verify` does around the checker: root modes, expected verdicts and bounded claims."""
