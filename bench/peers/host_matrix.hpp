// A square CSR matrix with the uBLAS-style iterators from which viennacl::copy fills its formats.
// ViennaCL's own adapter wants a std::map per row, which would multiply its set-up time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

struct HostMatrix {
  using size_type = size_t;

  std::vector<unsigned> row_pointers;
  std::vector<unsigned> column_indices;
  std::vector<double> values;

  struct const_iterator2 {
    const HostMatrix* matrix;
    size_t row, entry;

    size_t index1() const { return row; }
    size_t index2() const { return matrix->column_indices[entry]; }
    double operator*() const { return matrix->values[entry]; }
    void operator++() { ++entry; }
    bool operator!=(const const_iterator2& other) const { return entry != other.entry; }
  };

  struct const_iterator1 {
    const HostMatrix* matrix;
    size_t row;

    size_t index1() const { return row; }
    const_iterator2 begin() const { return {matrix, row, matrix->row_pointers[row]}; }
    const_iterator2 end() const { return {matrix, row, matrix->row_pointers[row + 1]}; }
    void operator++() { ++row; }
    bool operator!=(const const_iterator1& other) const { return row != other.row; }
  };

  size_t size1() const { return row_pointers.size() - 1; }
  size_t size2() const { return size1(); }
  const_iterator1 begin1() const { return {this, 0}; }
  const_iterator1 end1() const { return {this, size1()}; }

  // Stored over real entries when each slice of rows is padded to its longest row.
  double padding(size_t slice) const {
    double stored = 0;
    for (size_t first = 0; first < size1(); first += slice) {
      unsigned longest = 0;
      for (size_t row = first; row < std::min(first + slice, size1()); ++row)
        longest = std::max(longest, row_pointers[row + 1] - row_pointers[row]);
      stored += double(longest) * slice;
    }
    return stored / values.size();
  }
};
