#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "agent/journal.hpp"

namespace rein::agent {

/// Scales down the images that some provider would refuse for their size, before they enter the
/// history. An image that cannot be scaled is removed if no provider would take it. `text` gets a
/// note for the model on each change, and the user a notice on each removal.
void fit_images(std::vector<Image>& images, std::string& text, Journal& journal,
                const std::stop_token& stop);

}  // namespace rein::agent
