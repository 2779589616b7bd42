// Prints what a debugger should show, as lines of the form "EXPRESSION => VALUE".
//
// Programs print these only from host code, so their kernels have none of the accessors that the expressions use.
#pragma once

#include <cstdio>
#include <sstream>
#include <string>

template <class T> std::string text_of(const T &value)
{
    std::ostringstream text;
    text << std::boolalpha << value;
    return text.str();
}

// Gives "{a, b, c}", with `element(i)` for each.
template <class Element> std::string list_of(size_t count, Element element)
{
    std::string text = "{";
    for (size_t i = 0; i < count; i++)
        text += (i ? ", " : "") + text_of(element(i));
    return text + "}";
}

// Gives "KIND of ROWS x COLUMNS = {{...}, {...}}".
template <class Element> std::string matrix_of(const char *kind, size_t rows, size_t columns, Element element)
{
    auto row = [&](size_t i) { return list_of(columns, [&](size_t j) { return element(i, j); }); };
    return kind + (" of " + text_of(rows)) + " x " + text_of(columns) + " = " + list_of(rows, row);
}

#define EXPECT_AS(expression, text) printf("%s => %s\n", #expression, text_of(text).c_str())
#define EXPECT(...) printf("%s => %s\n", #__VA_ARGS__, text_of(__VA_ARGS__).c_str())
