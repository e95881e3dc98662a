"""One blob -> plain records. This package knows neither the path of a blob nor any other file."""
