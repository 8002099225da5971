plugin_sources += files('reporter.cpp')
