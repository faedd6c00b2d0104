"""Random problems, each judged by quadrature that shares no code with the package."""
