#include <Eigen/Core>

#include "contenders.h"

namespace {

template <class Matrix>
using View = Eigen::Map<Matrix, Eigen::Aligned64>;

template <int kOrder>
int label(const Model& model, const float* weights, const float* row) {
  using Weights = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, kOrder>;
  View<Eigen::VectorXf> scores(model.scores, model.classes);
  scores = View<const Eigen::VectorXf>(model.bias, model.classes);
  scores.noalias() += View<const Weights>(weights, model.classes, model.features) *
                      Eigen::Map<const Eigen::VectorXf>(row, model.features);
  int best = 0;
  scores.maxCoeff(&best);
  return best;
}

}  // namespace

int eigen_row_major_label(const Model* model, const float* row) {
  return label<Eigen::RowMajor>(*model, model->weights, row);
}

int eigen_column_major_label(const Model* model, const float* row) {
  return label<Eigen::ColMajor>(*model, model->transposed, row);
}

int eigen_fixed_label(const Model* model, const float* row) {
  using Weights = Eigen::Matrix<float, kFixedClasses, kFixedFeatures, Eigen::RowMajor>;
  using Scores = Eigen::Matrix<float, kFixedClasses, 1>;
  const Eigen::Map<const Eigen::Matrix<float, kFixedFeatures, 1>> x(row);
  const Scores scores =
      View<const Weights>(model->weights).lazyProduct(x) + View<const Scores>(model->bias);
  int best = 0;
  scores.maxCoeff(&best);
  return best;
}
