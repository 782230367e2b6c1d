// Eigen with its default settings, which has SSE code and some assembly.
#include <Eigen/Dense>
#include <warpway.h>

extern "C" void mix(uint64_t *out, uint32_t seed) {
    float item = warpway_global_id(0);
    Eigen::Vector4f v(item, 30 - item, seed % 7, -0.5f * item);
    Eigen::Matrix4f m = v * v.reverse().transpose() + 8 * Eigen::Matrix4f::Identity();
    Eigen::VectorXd column = Eigen::VectorXd::LinSpaced(9 + item / 8, -3, item);
    float small = (m * m * v.cwiseMax(1.0f).cwiseMin(20.0f)).sum() + m.inverse().maxCoeff();
    double large = column.cwiseMax(0.5).cwiseMin(9.0).dot(column) + column.minCoeff();
    Eigen::MatrixXd square = Eigen::MatrixXd::Identity(9 + item / 16, 9 + item / 16) * item;
    square.row(1).setLinSpaced(0, square.cols() - 1);
    large += (square * square * square).sum();
    out[warpway_global_id(0)] = Eigen::numext::bit_cast<uint32_t>(small) ^ Eigen::numext::bit_cast<uint64_t>(large);
}
