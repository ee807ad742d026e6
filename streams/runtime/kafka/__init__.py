"""Apache Kafka as the transport. Only `app` and `runner` import Faust."""
