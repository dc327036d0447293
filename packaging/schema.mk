# The JSON Schema of siphon.yaml.
