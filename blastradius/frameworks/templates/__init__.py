"""Django's and Jinja's templates, which are parsed and never rendered."""
