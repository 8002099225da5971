// Precompiled, since reading these takes longer than compiling most of our files.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>
