// Boost.MPI: serialized strings go round a ring and into a reduction.
#include <boost/mpi.hpp>
#include <boost/serialization/string.hpp>

#include <iostream>

int main()
{
    boost::mpi::environment environment;
    boost::mpi::communicator world(MPI_COMM_WORLD, boost::mpi::comm_duplicate);
    std::string own(world.rank() + 1, 'a' + world.rank()), got;
    boost::mpi::request sent = world.isend((world.rank() + 1) % world.size(), 7, own);
    boost::mpi::status status = world.recv(boost::mpi::any_source, boost::mpi::any_tag, got);
    sent.wait();
    if (boost::mpi::all_reduce(world, got, std::plus<std::string>()) == "cccabb" &&
        status.tag() == 7)
        std::cout << "passed\n";
}
